/* Back-pointers and cycles. */
//= input node->next is -; NULL; node
//= input node->previous is -; node; node->next
//= input node->next->previous is -; node
//= input node->key is 0; 1; 2
//= input node->next->key is -; 2
//= CONDITION is node->next == node; node->next != node->previous; node->next->previous == node; node->next->key > 1
struct node { struct node *next, *previous; int key; };
int f(struct node *node)
{
    if (node->next == node) node->key = 1;
    return CONDITION && (CONDITION || CONDITION);
}
