//! The hash-consing table for operations.
//!
//! Most nodes have few users, which are created soon after them. Each node is therefore linked from its *owner*, the
//! operand with the highest index, so a lookup reads only recent memory. Nodes beyond a short list go to a hash table.

use rustc_hash::FxHashMap;

use super::{Entry, Node, Term};

/// The maximum length of the list of one owner.
const MAX_USER_COUNT: u32 = 6;

#[derive(Debug, Default)]
pub struct NodeTable {
    /// Indexed like the store's entries.
    links: Vec<Links>,
    overflow: FxHashMap<Node, Term>,
}

/// The indexes of nodes, or 0 for none.
#[derive(Clone, Copy, Debug, Default)]
struct Links {
    /// The most recent of the `user_count` nodes in the list of this node.
    last_user: u32,
    user_count: u32,
    /// The previous node in the list of this node's owner.
    previous: u32,
}

#[inline]
fn find_owner(node: Node) -> usize {
    let [first, second, third] = node.get_operands();
    first.max(second).max(third).index()
}

impl NodeTable {
    #[inline]
    pub fn find_term(&self, entries: &[Entry], node: Node) -> Option<Term> {
        let owner = self.links.get(find_owner(node))?;
        let mut index = owner.last_user as usize;
        while index != 0 {
            if entries[index].node == node {
                return Some(Term::new(index, false));
            }
            index = self.links[index].previous as usize;
        }
        (owner.user_count == MAX_USER_COUNT).then(|| self.overflow.get(&node).copied())?
    }

    /// Adds `node`, whose `term` must be the newest in the store.
    #[inline]
    pub fn insert_node(&mut self, node: Node, term: Term) {
        self.links.resize(term.index() + 1, Links::default());
        let owner = &mut self.links[find_owner(node)];
        if owner.user_count == MAX_USER_COUNT {
            self.overflow.insert(node, term);
        } else {
            owner.user_count += 1;
            self.links[term.index()].previous = std::mem::replace(&mut owner.last_user, term.index() as u32);
        }
    }

    /// Removes `node`, which has `index` and must be the newest in the table.
    pub fn remove_node(&mut self, node: Node, index: usize) {
        let previous = self.links[index].previous;
        let owner = &mut self.links[find_owner(node)];
        if owner.last_user as usize == index {
            owner.last_user = previous;
            owner.user_count -= 1;
        } else {
            self.overflow.remove(&node);
        }
        self.links.truncate(index);
    }
}
