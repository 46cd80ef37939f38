"""Each reader parses one data format and fills a stage."""
