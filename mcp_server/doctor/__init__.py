"""The work of `journal doctor`: its checks, the live check and the guard."""
