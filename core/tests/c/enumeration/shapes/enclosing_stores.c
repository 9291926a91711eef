/* A stub that receives a member, and writes the struct that encloses it. */
//= input step is 0; 1; 2
//= input submit()#0:((struct request *)((char *)node - 4))->status is -; 0; 1; 2
//= CONDITION is request.status > 1; request.status == 1; request.status != step; step < 2
struct node { int priority; };
struct request { int status; struct node node; };
void submit(struct node *node);
int f(int step)
{
    struct request request = {0, {step > 0}};
    submit(&request.node);
    if (request.status == 2 && step == 0) return 2;
    return CONDITION && CONDITION;
}
