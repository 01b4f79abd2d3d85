//! `actions.NAME`: what the load balancer does in place of sending a request to one Service.

use crate::controllers::annotations::json::{self, member};
use crate::controllers::annotations::{Checked, Complaint};
use crate::json::Json;

/// What the key's grammar refuses passes here.
pub fn check(value: &str) -> Checked {
    let Ok(action) = json::parse(value) else { return Ok(()) };
    match (member(&action, "type").map(Json::text), member(&action, "forwardConfig")) {
        (Some("redirect"), _) => member(&action, "redirectConfig").map_or(Ok(()), redirect),
        (Some("fixed-response"), _) => member(&action, "fixedResponseConfig").map_or(Ok(()), fixed_response),
        (Some("forward"), Some(_)) if names_a_target_group(&action) => {
            Err(Complaint::new("the action has both a forwardConfig and a target group", "Remove one of the two."))
        }
        (Some("forward"), Some(config)) => forward(config),
        _ => Ok(()),
    }
}

/// Go refuses a number or a boolean where it wants a string.
fn strings(config: &Json, names: &[&'static str]) -> Checked {
    match names.iter().find(|name| member(config, name).is_some_and(|value| value.as_str().is_none())) {
        Some(name) => Err(Complaint::new(format!("{name} is not a string"), "Put it in double quotes.")),
        None => Ok(()),
    }
}

fn status_code<'j>(config: &'j Json) -> &'j str {
    member(config, "statusCode").map_or("", Json::text)
}

fn redirect(config: &Json) -> Checked {
    strings(config, &["statusCode", "host", "path", "port", "protocol", "query"])?;
    match status_code(config) {
        "HTTP_301" | "HTTP_302" => Ok(()),
        _ => Err(Complaint::new(
            "the redirect has no valid statusCode",
            r#"Add "statusCode": "HTTP_301" or "HTTP_302"."#,
        )),
    }
}

fn fixed_response(config: &Json) -> Checked {
    strings(config, &["statusCode", "contentType", "messageBody"])?;
    match status_code(config).parse() {
        Ok(200..=299 | 400..=599_u16) => Ok(()),
        _ => Err(Complaint::new(
            "the response has no valid statusCode",
            r#"Add a 2xx, 4xx or 5xx one: "statusCode": "503"."#,
        )),
    }
}

fn names_a_target_group(json: &Json) -> bool {
    member(json, "targetGroupARN").or(member(json, "targetGroupName")).is_some()
}

fn forward(config: &Json) -> Checked {
    let targets = member(config, "targetGroups").map_or(&[][..], Json::items);
    for (index, target) in targets.iter().enumerate() {
        let names_a_service = member(target, "serviceName").is_some();
        let (problem, help) = match member(target, "weight") {
            _ if names_a_service == names_a_target_group(target) => {
                ("does not name exactly one backend", "Give it either a serviceName or a targetGroupARN.")
            }
            _ if names_a_service && member(target, "servicePort").is_none() => ("has no servicePort", "Add one."),
            None if targets.len() > 1 => ("has no weight", "Give each of several targets a weight."),
            Some(weight) if weight.as_i64().is_none() => ("has a weight that is no number", "Write it without quotes."),
            _ => continue,
        };
        return Err(Complaint::new(format!("target {} {problem}", index + 1), help));
    }
    Ok(())
}
