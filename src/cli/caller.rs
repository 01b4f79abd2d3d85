//! `--as` and `--as-group`.

use crate::policy::Account;

#[derive(clap::Args)]
pub struct CallerArgs {
    /// The user who writes
    #[arg(long = "as", value_name = "USER")]
    user: Option<String>,
    /// A group of that user; may be repeated
    #[arg(long = "as-group", value_name = "GROUP", requires = "user")]
    groups: Vec<String>,
}

impl CallerArgs {
    pub fn account(&self) -> Option<Account> {
        Some(Account::impersonated(self.user.as_deref()?, &self.groups))
    }
}
