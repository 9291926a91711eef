// "Masking Boundary Value Coverage", Figure 5. A later decision keeps a fault from reaching the output.
int inp1, inp2, inp3, op;

void func(void)
{
    int local;
    if (inp1 > 10 && inp2)
        local = 1;
    else
        local = 0;
    if (local || inp3)
        op = 1;
    else
        op = 0;
}
