/* A stub that writes behind a global pointer. */
//= input timer->count is 0; 1; 2
//= input wait_tick()#0:timer->count is -; 0; 1; 2; 3
//= CONDITION is timer->count != before; timer->count > before; timer->count == 2; before < 1
struct timer { unsigned char count; } *timer;
void wait_tick(void);
int f(void)
{
    int before = timer->count;
    wait_tick();
    if (timer->count == before + 1) return 2;
    return CONDITION && CONDITION;
}
