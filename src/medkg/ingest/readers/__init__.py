"""This package has one reader for each data format, which parses it and fills a stage."""
