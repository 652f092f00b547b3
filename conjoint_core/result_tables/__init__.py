"""The tables of results, each built once.

The pages, the command, the workbook and the HTML report take their figures from here, and only
label, round and draw them.
"""
