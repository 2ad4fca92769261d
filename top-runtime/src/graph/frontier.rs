//! The state of one run of Dijkstra's algorithm, which clears in the time that it took.

use super::{
    adjacency::{FORWARD, Links, NO_NODE},
    effort::Effort,
    queue::Queue,
};

#[derive(Clone, Copy)]
struct Visit {
    length: f64,
    parent: u32,
    /// Counts the node's entries in the queue, of which only the latest is valid.
    version: u32,
}

const UNSEEN: Visit = Visit { length: f64::INFINITY, parent: NO_NODE, version: 0 };

#[derive(Default)]
pub(super) struct Frontier {
    visits: Vec<Visit>,
    seen: Vec<u32>,
    pub queue: Queue,
    pub effort: Effort,
}

impl Frontier {
    /// Each arc may put an entry in the queue, and vectors grow by doubling.
    pub fn bytes(nodes: usize, arcs: usize) -> usize {
        nodes * (size_of::<Visit>() + 8) + 32 * (arcs + 4)
    }

    /// Forgets the last search, and begins one at `source` with the queue key `key`.
    pub fn start(&mut self, nodes: usize, source: u32, key: f64) {
        self.seen.drain(..).for_each(|node| self.visits[node as usize] = UNSEEN);
        self.visits.resize(nodes, UNSEEN);
        self.queue.clear();
        self.reach(source, 0.0, NO_NODE, key);
    }

    /// The shortest way found so far, or infinity.
    #[inline]
    pub fn length(&self, node: u32) -> f64 {
        self.visits[node as usize].length
    }

    #[inline]
    pub fn parent(&self, node: u32) -> u32 {
        self.visits[node as usize].parent
    }

    /// Records a shorter way to `node`.
    #[inline]
    pub fn reach(&mut self, node: u32, length: f64, parent: u32, key: f64) {
        let visit = &mut self.visits[node as usize];
        if visit.version == 0 {
            self.seen.push(node);
        }
        *visit = Visit { length, parent, version: visit.version + 1 };
        self.queue.push(key, u64::from(node) << 32 | u64::from(visit.version));
    }

    /// Leaves in the queue just the nodes from `first` on that have been reached.
    pub fn requeue(&mut self, first: u32) {
        self.queue.clear();
        for at in 0..self.seen.len() {
            let (node, visit) = (self.seen[at], self.visits[self.seen[at] as usize]);
            if node >= first {
                self.reach(node, visit.length, visit.parent, visit.length);
            }
        }
    }

    /// Takes one entry from the queue, and gives its node and length unless it is out of date.
    #[inline]
    pub fn pop(&mut self) -> Option<(u32, f64)> {
        let (_, item) = self.queue.pop()?;
        let (node, visit) = ((item >> 32) as u32, self.visits[(item >> 32) as usize]);
        (visit.version == item as u32).then(|| {
            self.effort.settled += 1;
            (node, visit.length)
        })
    }

    /// Dijkstra's algorithm: gives nodes to `settle` in order of length, until it returns false.
    #[inline]
    pub fn sweep(
        &mut self,
        links: Links,
        source: u32,
        weigh: impl Fn(f64) -> f64,
        mut settle: impl FnMut(&Self, u32, f64) -> bool,
    ) {
        self.start(links.nodes(), source, 0.0);
        while self.queue.len() > 0 {
            let Some((node, length)) = self.pop() else { continue };
            if !settle(self, node, length) {
                return;
            }
            self.effort.scanned += links.of(node).len() as u64;
            for (next, weight) in links.of(node) {
                let length = length + weigh(weight);
                if length < self.length(next) {
                    self.reach(next, length, node, length);
                }
            }
        }
    }

    /// Searches from `source` until the lengths of the `wanted` nodes are final or pass `limit`.
    pub fn sweep_to(
        &mut self,
        links: Links,
        source: u32,
        wanted: impl Iterator<Item = u32>,
        limit: f64,
    ) {
        let mut wanted = wanted.peekable();
        self.sweep(
            links,
            source,
            |weight| weight,
            |frontier, _, length| {
                while wanted.next_if(|&node| frontier.length(node) <= length).is_some() {}
                wanted.peek().is_some() && length <= limit
            },
        );
    }

    /// How a sweep reached `node`, if within `limit`.
    pub fn arrival(&self, node: u32, limit: f64) -> Meeting {
        let length = self.length(node);
        if length <= limit { Meeting { length, node } } else { Meeting::NONE }
    }

    /// The nodes from `node` back to the source.
    pub fn trail(&self, node: u32) -> impl Iterator<Item = u32> {
        let parent = |&node: &u32| Some(self.parent(node)).filter(|&parent| parent != NO_NODE);
        std::iter::successors(Some(node), parent)
    }

    /// Appends the nodes from the source to `node`.
    pub fn push_path(&self, node: u32, path: &mut Vec<u32>) {
        let start = path.len();
        path.extend(self.trail(node));
        path[start..].reverse();
    }
}

/// Where the searches from a trip's two ends met on a shortest path.
#[derive(Clone, Copy)]
pub(super) struct Meeting {
    /// Infinite if they did not.
    pub length: f64,
    pub node: u32,
}

impl Meeting {
    pub const NONE: Self = Self { length: f64::INFINITY, node: NO_NODE };

    /// Appends the nodes of the path.
    pub fn push_path(self, [forward, backward]: &[Frontier; 2], path: &mut Vec<u32>) {
        forward.push_path(self.node, path);
        path.extend(backward.trail(self.node).skip(1));
    }
}

/// The frontier of `side`, and the other one.
#[inline]
pub(super) fn facing(both: &mut [Frontier; 2], side: usize) -> (&mut Frontier, &Frontier) {
    let [forward, backward] = both;
    if side == FORWARD { (forward, backward) } else { (backward, forward) }
}
