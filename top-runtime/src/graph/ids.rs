//! A graph's own numbers for its nodes.

use rustc_hash::FxHashMap;

use super::NodeId;

/// Between the ids of a graph's nodes and their numbers from 0.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Ids {
    /// `len` integers from `first` on.
    Counted { first: i64, len: u32 },
    /// In order of first mention.
    Listed { ids: Vec<NodeId>, numbers: FxHashMap<NodeId, u32> },
}

impl Default for Ids {
    fn default() -> Self {
        Self::Listed { ids: Vec::new(), numbers: FxHashMap::default() }
    }
}

impl Ids {
    pub fn len(&self) -> usize {
        match self {
            Self::Counted { len, .. } => *len as usize,
            Self::Listed { ids, .. } => ids.len(),
        }
    }

    #[inline]
    pub fn id(&self, node: u32) -> NodeId {
        match self {
            Self::Counted { first, .. } => NodeId::Number(first + i64::from(node)),
            Self::Listed { ids, .. } => ids[node as usize].clone(),
        }
    }

    #[inline]
    pub fn find(&self, id: &NodeId) -> Option<u32> {
        match (self, id) {
            (Self::Counted { first, len }, NodeId::Number(number)) => {
                u32::try_from(number.checked_sub(*first)?).ok().filter(|node| node < len)
            }
            (Self::Counted { .. }, NodeId::Name(_)) => None,
            (Self::Listed { numbers, .. }, id) => numbers.get(id).copied(),
        }
    }

    /// The ids that are no integers.
    #[cfg(feature = "io")]
    pub fn names(&self) -> impl Iterator<Item = &str> {
        let ids = if let Self::Listed { ids, .. } = self { &ids[..] } else { &[] };
        ids.iter().filter_map(|id| if let NodeId::Name(name) = id { Some(&**name) } else { None })
    }

    /// Says that there is no such node.
    pub fn lacks(&self, id: &NodeId) -> String {
        let id = id.to_string();
        let id = id.escape_debug().take(60).collect::<String>();
        match *self {
            Self::Counted { first, len: len @ 1.. } => {
                format!(
                    "the graph has no node `{id}`; its nodes are {first} to {}",
                    first + i64::from(len - 1)
                )
            }
            _ => format!("the graph has no node `{id}`"),
        }
    }

    /// Like [`Self::find`], but a list takes in a new id.
    pub fn admit(&mut self, id: NodeId) -> Result<u32, String> {
        if let Some(node) = self.find(&id) {
            return Ok(node);
        }
        let Self::Listed { ids, numbers } = self else { return Err(self.lacks(&id)) };
        numbers.insert(id.clone(), ids.len() as u32);
        ids.push(id);
        Ok(ids.len() as u32 - 1)
    }
}
