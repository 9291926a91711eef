/* Pointers into a named buffer, and into each other's. */
//= input head is -; buffer; &buffer[1]; &buffer[3]
//= input tail is head; &head[1]; buffer; &buffer[2]; &buffer[4]
//= input *head is 0; 1; 2
//= CONDITION is head == tail; tail == buffer + 4; head != buffer; *head > 1; tail - head > 1; head < tail
unsigned char buffer[4], *head, *tail;
int f(void)
{
    if (CONDITION) return 2;
    return CONDITION || CONDITION;
}
