/* The second `enabled` is decisive as a guard of the uninitialised `raw`. */
int adc_read(int channel);
int is_hot(int enabled)
{
    int raw;
    if (enabled) //= mcdc true is covered; mcdc false is covered
        raw = adc_read(0);
    return enabled && raw > 900; //= mcdc true is covered, covered; mcdc false is covered guard, covered
}
