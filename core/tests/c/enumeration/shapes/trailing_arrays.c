/* Flexible array members, and their older spelling. */
//= input packet->length is 0; 1; 2; 3
//= input packet->data[0] is 0; 1
//= input packet->data[2] is 0; 1; 2
//= input packet->data[9] is 0; 1; 2
//= ARRAY is data[]; data[1]
//= CONDITION is packet->data[2] > 1; packet->data[9] == 1; packet->data[packet->length & 3] != 0
struct packet { unsigned char length, ARRAY; };
int f(const struct packet *packet) { return packet->length > 1 && (CONDITION || CONDITION); }
