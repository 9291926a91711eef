/* Pointers that must all move into one pool, while they keep pointing to each other. */
//= input head is -; &pool[0]; &pool[1]
//= input block is -; head; &pool[0]; &pool[1]; &pool[2]; &pool[3]
//= input head->size is 0; 1; 2
//= CONDITION is head == block; head + 1 == block; head->size > 1; block > head; block - head > 1
struct block { unsigned size; } pool[4], *head;
int f(struct block *block)
{
    if (block < head) return 2;
    if (head < pool || head >= pool + 2) return 3;
    return CONDITION || CONDITION;
}
