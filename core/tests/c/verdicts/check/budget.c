/* The solver can't factor a 62-bit product, and local search alone gets a hundredth of the budget. */
//! {"only_tier": "reuse"}
int is_factorisation(unsigned p, unsigned q) {
    return (unsigned long long)p * q == 2147483647ULL * 2147483629ULL; //= true is unknown budget
}
