//! Who makes a write.

#[derive(Clone, Copy)]
pub struct Caller<'a> {
    pub user: &'a str,
    pub groups: &'a [&'a str],
}

/// A user that is named on the command line.
pub struct Account {
    pub user: String,
    pub groups: Vec<String>,
}

impl Account {
    /// With the groups that the API server gives a user whom `kubectl --as` impersonates.
    pub fn impersonated(user: &str, named: &[String]) -> Account {
        let mut groups = named.to_vec();
        let account = user.strip_prefix("system:serviceaccount:").and_then(|rest| rest.split_once(':'));
        if let Some((namespace, _)) = account.filter(|_| named.is_empty()) {
            groups.extend(["system:serviceaccounts".to_owned(), format!("system:serviceaccounts:{namespace}")]);
        }
        groups.push(if user == "system:anonymous" { "system:unauthenticated" } else { "system:authenticated" }.into());
        Account { user: user.into(), groups }
    }
}
