"""The sources of a `data` distribution's rows: one module for each `draft.Source`.

Reading a spec imports these modules, so each imports its engine only inside `open`.
"""
