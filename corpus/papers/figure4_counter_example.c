// "Masking Boundary Value Coverage", Figure 4. The comparison is always decisive, yet inp2 can hide its effect.
int inp1, inp2, op;

void func(void)
{
    int local;
    if (inp1 > 10)
        local = 1;
    else
        local = 0;
    if (local || inp2)
        op = 1;
    else
        op = 0;
}
