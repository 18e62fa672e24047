"""Compares many runs.

`report` is the entry point. It finds runs (`discovery`, `findings`), sorts them into groups of
equal settings (`grouping`), works out their statistics (`groups`), and shows those (`tables`,
`curves`, `page`).
"""
