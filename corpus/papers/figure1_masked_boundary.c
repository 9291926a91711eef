// "Masking Boundary Value Coverage", Figure 1. While inp2 is 0, no fault in the comparison shows.
int inp1, inp2, op;

void func(void)
{
    if ((inp1 > 10) && inp2)
        op = 1;
    else
        op = 0;
}
