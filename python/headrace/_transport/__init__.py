"""How a call reaches a store: its files, commands and replies, and the threads that wait for them."""
