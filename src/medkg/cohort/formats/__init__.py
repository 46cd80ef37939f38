"""Reads tables of metabolite levels and labels as labs write them."""
