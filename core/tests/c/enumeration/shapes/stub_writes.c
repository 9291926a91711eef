/* A stub that reads and writes through a member of its argument, and that sets a global. */
//= input command is 0; 1; 2
//= input transfer()#0:message->bytes[1] is -; 1; 2
//= input transfer()#0:is_done is -; 1
//= input transfer()#0 is 0; 1
//= output transfer()#0:message->bytes[0] is 0
//= CONDITION is bytes[1] > 1; bytes[1] == 1; is_done != 0; result == 0
struct message { unsigned char *bytes; };
int transfer(struct message *message);
int is_done;
int f(int command)
{
    unsigned char bytes[2] = {command > 1, 0};
    struct message message = {bytes};
    is_done = 0;
    int result = transfer(&message);
    return CONDITION && (CONDITION || CONDITION);
}
