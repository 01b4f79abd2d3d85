mod controllers;
mod defaults;
mod exceptions;
mod loading;
mod names;
mod platforms;
mod rollout;
mod rule_options;
mod takeovers;
mod tenancy;

const SNIPPET: &str = "metadata.annotations[nginx.ingress.kubernetes.io/server-snippet]: a";
const PATH: &str = "spec.rules[0].http.paths[0]";
