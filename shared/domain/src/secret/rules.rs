//! The shapes of credentials.

/// How much a match says.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Certainty {
    /// A vendor's format. It is masked and reported.
    Token,
    /// Masked and reported, but test suites often hold throwaway ones.
    OftenInTests,
    /// Masked, since that costs little, but too often wrong to fail a pull request.
    Guess,
}

pub struct Rule {
    pub name: &'static str,
    /// The pattern is compiled and run only on text that holds one of these, in any case.
    pub keywords: &'static [&'static str],
    /// Matches bytes. Its first group is the secret.
    pub pattern: &'static str,
    pub certainty: Certainty,
}

const fn token(name: &'static str, keywords: &'static [&'static str], pattern: &'static str) -> Rule {
    Rule { name, keywords, pattern, certainty: Certainty::Token }
}

/// Where matches overlap, the earlier rule names the secret.
pub const RULES: &[Rule] = &[
    token("AWS access key", &["AKIA", "ASIA"], r"\b((?:AKIA|ASIA)[A-Z0-9]{16})\b"),
    token(
        "AWS secret key",
        &["secret_access_key", "secretaccesskey", "aws_secret"],
        r#"(?i:secret_?access_?key|aws_secret(?:_key)?)["']?\s*(?::=|=>|[:=])\s*["']?([A-Za-z0-9/+]{40})(?:[^A-Za-z0-9/+]|$)"#,
    ),
    token("GitHub token", &["ghp_", "gho_", "ghu_", "ghr_"], r"\b(gh[pour]_[A-Za-z0-9]{36,})"),
    token("GitHub token", &["ghs_"], r"\b(ghs_[\w.-]{35,}\w)"),
    token("GitHub token", &["github_pat_"], r"\b(github_pat_\w{50,})"),
    token("GitLab token", &["glpat-", "glrt-", "gldt-", "glptt-"], r"\b(gl(?:pat|rt|dt|ptt)-[\w.-]{19,}\w)"),
    token("Atlassian token", &["ATATT3", "ATCTT3"], r"\b(AT[AC]TT3[\w=-]{60,})"),
    token("Anthropic key", &["sk-ant-"], r"\b(sk-ant-[\w-]{32,})"),
    token("OpenRouter key", &["sk-or-"], r"\b(sk-or-v1-[0-9a-f]{48,})"),
    token("OpenAI key", &["sk-proj-", "sk-svcacct-", "sk-admin-"], r"\b(sk-(?:proj|svcacct|admin)-[\w-]{32,})"),
    token("OpenAI key", &["T3BlbkFJ"], r"\b(sk-[A-Za-z0-9]{20}T3BlbkFJ[A-Za-z0-9]{20})"),
    token("Hugging Face token", &["hf_"], r"\b(hf_[A-Za-z0-9]{34})\b"),
    token("Google API key", &["AIza"], r"\b(AIza[\w-]{35})(?:[^\w-]|$)"),
    token("Google OAuth secret", &["GOCSPX-"], r"\b(GOCSPX-[\w-]{28})"),
    token("Azure storage key", &["AccountKey="], r"AccountKey=([A-Za-z0-9+/]{86}==)"),
    token("Stripe key", &["k_live_"], r"\b([sr]k_live_[A-Za-z0-9]{20,})"),
    token("Slack token", &["xox", "xapp-"], r"\b((?:xox[abprs]|xapp)-\d[A-Za-z0-9-]{20,})"),
    token("Slack webhook", &["hooks.slack.com"], r"hooks\.slack\.com/services/T\w+/B\w+/([A-Za-z0-9]{20,})"),
    token("SendGrid key", &["SG."], r"\b(SG\.[\w-]{22}\.[\w-]{43})"),
    token("npm token", &["npm_"], r"\b(npm_[A-Za-z0-9]{36})\b"),
    token("PyPI token", &["pypi-AgE"], r"\b(pypi-AgE[\w-]{50,})"),
    token("Docker token", &["dckr_pat_"], r"\b(dckr_pat_[\w-]{27,})"),
    token("DigitalOcean token", &["_v1_"], r"\b(do[por]_v1_[0-9a-f]{64})"),
    token("Shopify token", &["shpat_", "shpss_"], r"\b(shp(?:at|ss)_[0-9a-f]{32})"),
    token("Vault token", &["hvs."], r"\b(hvs\.[\w-]{60,})"),
    Rule {
        name: "private key",
        keywords: &["PRIVATE KEY"],
        // Only long runs of base64 count, so that code between two PEM banners stays visible.
        pattern: r#"-----BEGIN [A-Z ]*PRIVATE KEY(?: BLOCK)?-----(?:(?:Proc-Type|DEK-Info|Version|Comment):[^\n\\]*|\\[rn]|[\s"'+,#*])*((?:[A-Za-z0-9+/]{40,}(?:\\[rn]|[\s"'+,#*])*)+[A-Za-z0-9+/=]*)"#,
        certainty: Certainty::OftenInTests,
    },
    Rule {
        name: "password in a URL",
        keywords: &["://"],
        pattern: r"://[\w.%+-]*:([\w.%+~!*=-]{12,})@[\w-]+\.[\w-]",
        certainty: Certainty::OftenInTests,
    },
    Rule {
        name: "JSON web token",
        keywords: &[".eyJ"],
        pattern: r"\b(eyJ[\w-]{10,}\.eyJ[\w-]{10,}\.[\w-]{20,})",
        certainty: Certainty::Guess,
    },
    Rule {
        name: "credential",
        keywords: &["secret", "token", "passw", "api_key", "apikey", "api-key"],
        pattern: r#"(?i:secret|token|passw(?:or)?d|api[_-]?key)\w*["']?[ \t]*(?::=|=>|[:=])[ \t]*["']([\w+/=.~!#%*-]{16,})["']"#,
        certainty: Certainty::Guess,
    },
    Rule {
        name: "credential",
        keywords: &["secret=", "token=", "password=", "_key="],
        pattern: r"(?m)(?:SECRET|TOKEN|PASSWORD|_KEY)=([\w+/=~!#%*-]{16,})\r?$",
        certainty: Certainty::Guess,
    },
];
