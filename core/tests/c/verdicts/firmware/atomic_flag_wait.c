/* `done` can be true. */
static _Atomic int done;
void start_conversion(void);
void adc_isr(void) { done = 1; }
int convert(void)
{
    done = 0;
    start_conversion();
    for (int tries = 0; tries < 3; tries++) //= true is covered; false is covered
        if (done) //= true is covered; false is covered
            return 1;
    return 0;
}
