//! A match's result, which changes its ratings and scores together, and only once.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use sqlx::{AnyConnection, query, query_scalar};
use utoipa::ToSchema;

use super::accounts::lock_account;
use super::boards::{lock_board, no_board};
use super::ratings::rate;
use super::scores::{check_score, submit};
use super::{Store, from_json, to_json};
use crate::error::{Code, Result};
use crate::hub::{DAY_SECONDS, unix_seconds};
use crate::text;

const REMEMBERED_SECONDS: i64 = 30 * DAY_SECONDS;
const MAX_RATED: usize = 100;
const MAX_SCORES: usize = 200;

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct MatchResult {
    /// A result whose id was counted in the last 30 days changes nothing.
    id: String,
    /// The ladder on which `teams` are rated.
    ladder: Option<String>,
    /// Each team's accounts, the winners first.
    #[serde(default)]
    #[schema(max_items = 100)]
    teams: Vec<Vec<String>>,
    /// Each team's place, if some drew. By default they are 1, 2, 3 and so on.
    #[schema(max_items = 100)]
    places: Option<Vec<usize>>,
    #[serde(default)]
    #[schema(max_items = 200)]
    scores: Vec<NewScore>,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct NewScore {
    board: String,
    account: String,
    score: i64,
}

#[derive(Deserialize, Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Report {
    ratings: Vec<RatingChange>,
    /// These do not exist, and got nothing. A loser can delete its account, and the rest still counts.
    unknown_accounts: Vec<String>,
    /// Whether this id was counted before. The other fields are then as they were the first time.
    repeated: bool,
}

#[derive(Deserialize, Serialize, ToSchema)]
struct RatingChange {
    account: String,
    rating: i64,
    change: i64,
}

impl MatchResult {
    pub fn check(&self) -> Result<()> {
        let require = |field, text: &String| text::require(field, text, text::MAX_BYTES);
        require("id", &self.id)?;
        self.ladder.iter().try_for_each(|ladder| require("ladder", ladder))?;
        self.accounts().into_iter().try_for_each(|account| require("account", account))?;
        for NewScore { board, score, .. } in &self.scores {
            require("board", board).and(check_score(*score))?;
        }
        let (rated, teams) = (self.teams.concat(), self.teams.len());
        let why = match &self.ladder {
            None if teams > 0 => "`teams` needs a `ladder`.",
            None if self.scores.is_empty() => "A result needs `ladder` and `teams`, or `scores`.",
            Some(_) if teams < 2 || self.teams.iter().any(Vec::is_empty) => {
                "`teams` needs two or more, each with an account."
            }
            _ if self.places.as_ref().is_some_and(|places| places.len() != teams) => {
                "`places` needs one for each team."
            }
            _ if BTreeSet::from_iter(&rated).len() < rated.len() => "`teams` has an account twice.",
            _ if rated.len() > MAX_RATED || self.scores.len() > MAX_SCORES => {
                "`teams` may have 100 accounts, and `scores` 200 entries."
            }
            _ => return Ok(()),
        };
        Err(Code::BadField.because(why))
    }

    fn accounts(&self) -> BTreeSet<&String> {
        self.teams.iter().flatten().chain(self.scores.iter().map(|score| &score.account)).collect()
    }

    /// Accounts and then boards are locked in order, or two results could deadlock.
    async fn count(&self, db: &mut AnyConnection, game: &str) -> Result<Report> {
        let mut unknown_accounts = Vec::new();
        for account in self.accounts() {
            if lock_account(db, account).await?.is_none() {
                unknown_accounts.push(account.clone());
            }
        }
        let (mut ratings, mut by_board) = (Vec::new(), BTreeMap::<&str, Vec<_>>::new());
        if let Some(ladder) = &self.ladder {
            let places = self.places.clone().unwrap_or_else(|| (1..=self.teams.len()).collect());
            for (account, old, rating) in rate(db, game, ladder, &self.teams, &places).await? {
                by_board.entry(ladder).or_default().push((account.clone(), rating));
                ratings.push(RatingChange { account, rating, change: rating - old });
            }
        }
        for NewScore { board, account, score } in &self.scores {
            let known = (!unknown_accounts.contains(account)).then(|| (account.clone(), *score));
            by_board.entry(board).or_default().extend(known);
        }
        for (name, scores) in by_board {
            match lock_board(db, game, name).await? {
                Some(board) => {
                    for (account, score) in scores {
                        submit(db, &board, &account, score).await?;
                    }
                }
                None if self.scores.iter().any(|score| score.board == name) => {
                    return Err(no_board(name));
                }
                // A ladder need not have a board.
                None => {}
            }
        }
        Ok(Report { ratings, unknown_accounts, repeated: false })
    }
}

impl Store {
    pub async fn count_result(&self, game: &str, result: &MatchResult) -> Result<Report> {
        let count = async |db: &mut AnyConnection| {
            // This waits for another transaction that is counting the same id.
            let upsert = query_scalar(
                "INSERT INTO results (game, id, counted_at, answer) VALUES ($1, $2, $3, '')
                 ON CONFLICT (game, id) DO UPDATE SET answer = results.answer RETURNING answer",
            );
            let upsert = upsert.bind(game).bind(&result.id).bind(unix_seconds());
            let earlier: String = upsert.fetch_one(&mut *db).await?;
            if !earlier.is_empty() {
                return Ok(Report { repeated: true, ..from_json(&earlier)? });
            }
            let counted = result.count(db, game).await?;
            let update = query("UPDATE results SET answer = $3 WHERE game = $1 AND id = $2");
            update.bind(game).bind(&result.id).bind(to_json(&counted)).execute(db).await?;
            Ok(counted)
        };
        self.database.write(count).await
    }

    pub(super) async fn sweep_results(&self) -> Result<()> {
        let delete = "DELETE FROM results WHERE (game, id) IN
            (SELECT game, id FROM results WHERE counted_at < $1 LIMIT $2)";
        self.delete_in_batches(delete, unix_seconds() - REMEMBERED_SECONDS).await
    }
}
