"""Stand-ins and real programs that the tests run the product against."""
