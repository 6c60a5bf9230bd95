"""Is this solver right, and should the search be written by hand or modelled?"""
