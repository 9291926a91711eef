/* A stub that fills a buffer of unknown length, twice. */
//= input receive()#0:data[1] is -; 1; 2
//= input receive()#1:data[1] is -; 0; 1; 2
//= input receive()#1:data[2] is -; 1; 2
//= input buffer[1] is 0
//= input buffer[2] is 0
//= CONDITION is buffer[1] > first; buffer[1] == first; buffer[2] == 1; first > 1
void receive(unsigned char *data, unsigned size);
int f(unsigned char *buffer)
{
    receive(buffer, 3);
    int first = buffer[1];
    receive(buffer, 3);
    if (buffer[2] > first + 1) return 2;
    return CONDITION && CONDITION;
}
