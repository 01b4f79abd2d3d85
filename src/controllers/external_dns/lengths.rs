//! Names that Kubernetes stores and DNS cannot. A provider refuses the whole batch of changes that holds one.

const LONGEST_LABEL: usize = 63;

pub fn overlong_label(host: &str) -> Option<&str> {
    // Most hosts are shorter than one label may be.
    Some(host).filter(|host| host.len() > LONGEST_LABEL)?.split('.').find(|label| label.len() > LONGEST_LABEL)
}
