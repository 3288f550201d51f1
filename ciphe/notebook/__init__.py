"""How results appear in a notebook: as DataFrames (`frames`), as HTML (`cards`) and as plots (`plots`).

Results import these on first use, since pandas and Matplotlib are slow to load.
"""
