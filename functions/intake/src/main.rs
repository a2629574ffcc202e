use argus_aws::Aws;
use argus_domain::clock::{Clock, Timestamp};

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), lambda_http::Error> {
    argus_aws::log_as_json();
    let aws = Aws::new(std::env::vars())?;
    lambda_http::run(argus_webhook::router(aws.secrets(Clock::new(Timestamp::now))?, aws.queue())).await
}
