/* The counter starts negative, and `trim > 8` can be true. */
int pll_locked(void);
int calibrate(int last)
{
    for (int trim = -16; trim <= last; trim++) { //= true is covered; false is covered
        if (pll_locked()) { //= true is covered; false is covered
            if (trim > 8) //= true is covered; false is covered
                return 1;
            return 0;
        }
    }
    return -1;
}
