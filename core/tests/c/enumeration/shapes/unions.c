/* The members of a union, and the padding of its widest member. */
//= input event->key.row is 0; 1; 2
//= input event->key.column is 0; 1; 2
//= input event->halves[1] is 0; 1; 2
//= input event->adc.millivolts is 0; 1; 2
//= CONDITION is event->key.column > 1; event->halves[0] == 257; event->halves[1] != 1; event->adc.channel < 1; event->halves[2] > 1
union event { struct { unsigned char channel; unsigned millivolts; } adc; struct { unsigned char row, column; } key; unsigned short halves[4]; };
int f(const union event *event)
{
    if (event->key.column == 1) return 2;
    return CONDITION && CONDITION;
}
