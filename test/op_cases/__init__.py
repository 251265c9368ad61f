"""Cases for every TTIR op. Each family is a function of an element type that yields them."""
