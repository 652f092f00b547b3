"""Every feature through Python, the command and the page, at three sizes, with peak memory.

The studies are simulated, and serve nothing else. Linux only.
"""
