"""What do the rows so far prove, however often one looks?"""
