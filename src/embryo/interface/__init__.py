"""What a model provides, and what it is given. Runs, studies and commands know only this."""
