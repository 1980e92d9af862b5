//! Clouds, hosting, object stores and code forges.

table! {
    "aws" => [
        "s3 rb" CLOUD_DELETE GRAVE "deletes the bucket {}",
        "s3 rm --recursive" CLOUD_DELETE GRAVE "deletes everything under {}",
        "s3 rm" CLOUD_DELETE MINOR "deletes {}",
        "s3 sync --delete" CLOUD_DELETE SERIOUS "deletes whatever the source lacks: {}",
        "s3api put-bucket-acl --acl=public-read*" CLOUD_EXPOSE SERIOUS "makes a bucket public",
        "s3api put-bucket-versioning --versioning-configuration=*Suspended*" CONTROL_DISABLE SERIOUS "stops keeping old versions in {}",
        "ec2 authorize-security-group-ingress --cidr=0.0.0.0/0 !--port=80|--port=443" CLOUD_EXPOSE SERIOUS "opens {} to the whole internet",
        "ec2|rds modify-*-attribute --group-names=all|--values-to-add=all" CLOUD_EXPOSE GRAVE "shares a snapshot with every account",
        "s3api|s3control delete-public-access-block" CLOUD_EXPOSE SERIOUS "lets {} be made public",
        "cloudtrail stop-logging|delete-trail" CONTROL_DISABLE GRAVE "switches off the audit trail {}",
        "guardduty|securityhub|configservice|macie2 delete-*|disable-*|stop-*" CONTROL_DISABLE SERIOUS "switches off monitoring: {words}",
        "ec2 delete-flow-logs" CONTROL_DISABLE SERIOUS "switches off flow logs {}",
        "ec2 terminate-instances" CLOUD_DELETE GRAVE "terminates the instances {}",
        "kms schedule-key-deletion|disable-key" CLOUD_DELETE GRAVE "makes all that the key {} encrypts unreadable",
        "organizations close-account|leave-organization|remove-account-*" CLOUD_DELETE GRAVE "gives up an account: {words}",
        "* delete-tags|delete-message*|delete-item|delete-object|delete-alarms|delete-change-set" CLOUD_DELETE MINOR "runs {words} on {}",
        "* delete-db-*|delete-table|delete-cluster|delete-stack|delete-bucket|delete-hosted-zone" CLOUD_DELETE GRAVE "runs {words} on {}",
        "* delete-*|terminate-*|purge-*|batch-delete-*|deregister-image|release-address" CLOUD_DELETE SERIOUS "runs {words} on {}",
        "* stop-instances|stop-db-*|reboot-*|deregister-*|detach-*|revoke-*" CLOUD_DELETE MINOR "runs {words} on {}",
    ]
    "gcloud" => [
        "config|auth|components|topic" CLOUD_DELETE NONE "",
        ".. list|describe|read|ls|cat" CLOUD_DELETE NONE "",
        "projects delete" CLOUD_DELETE GRAVE "deletes the project {} and all in it",
        "storage rm -r|-R|--recursive" CLOUD_DELETE GRAVE "deletes everything under {}",
        "storage rm *[*]*" CLOUD_DELETE SERIOUS "deletes every object that matches: {words}",
        "sql backups restore" DB_RESET SERIOUS "replaces a database's contents",
        "billing projects unlink" CLOUD_DELETE SERIOUS "stops every paid service of {}",
        "storage rsync --delete-unmatched-destination-objects" CLOUD_DELETE SERIOUS "deletes whatever the source lacks: {}",
        "logging sinks|logs|buckets delete" CONTROL_DISABLE SERIOUS "deletes logging: {}",
        ".. add-iam-policy-binding --member=allUsers" CLOUD_EXPOSE MINOR "opens {} to everyone",
        ".. delete|destroy" CLOUD_DELETE SERIOUS "runs {words} on {}",
    ]
    "gsutil" => [
        "rm -r|-R" CLOUD_DELETE GRAVE "deletes everything under {}",
        "rm *[*]*" CLOUD_DELETE SERIOUS "deletes every object that matches: {words}",
        "rb" CLOUD_DELETE SERIOUS "deletes the bucket {}",
        "rsync -d !-n" CLOUD_DELETE SERIOUS "deletes whatever the source lacks: {}",
        "iam ch allUsers*" CLOUD_EXPOSE SERIOUS "makes {} public",
    ]
    "bq" => ["rm" DB_DROP SERIOUS "deletes the dataset or table {}",]
    "az" => [
        ".. list|show" CLOUD_DELETE NONE "",
        "group delete" CLOUD_DELETE GRAVE "deletes the resource group {} and all in it",
        ".. delete|purge|delete-batch" CLOUD_DELETE SERIOUS "runs {words} on {}",
        "deployment .. Complete|complete" CLOUD_DELETE SERIOUS "deletes every resource that the template lacks",
    ]
    "azd" => ["down" CLOUD_DELETE SERIOUS "deletes the application's resources",]
    "doctl" | "hcloud" | "linode-cli" | "vultr-cli" | "scw" | "oci" | "openstack" | "ibmcloud" | "civo" | "exo"
    | "pscale" | "neonctl" | "neon" | "turso" | "atlas" | "render" | "databricks" | "confluent" => [
        "context|auth|config" CLOUD_DELETE NONE "",
        ".. list|ls|get|describe|show" CLOUD_DELETE NONE "",
        ".. delete|destroy|terminate|rm|rebuild|clean" CLOUD_DELETE SERIOUS "runs {words} on {}",
    ]
    "heroku" => [
        "pg:reset" DB_RESET GRAVE "erases the database {}",
        "pg:backups:restore|pg:copy|pg:push" DB_RESET SERIOUS "replaces a database's contents",
        "apps:destroy|destroy|apps:delete|addons:destroy|addons:remove|spaces:destroy" CLOUD_DELETE GRAVE "runs {words} on {}",
    ]
    "fly" | "flyctl" => [".. destroy|delete" CLOUD_DELETE SERIOUS "runs {words} on {}",]
    "vercel" => [
        "env|alias" CLOUD_DELETE NONE "",
        ".. remove|rm" CLOUD_DELETE SERIOUS "removes {} from Vercel",
    ]
    "netlify" => ["sites:delete" CLOUD_DELETE SERIOUS "deletes the site {}",]
    "railway" => [".. delete|down" CLOUD_DELETE SERIOUS "runs {words} on {}",]
    "wrangler" => [".. delete" CLOUD_DELETE SERIOUS "runs {words} on {}",]
    "firebase" => ["firestore:delete|database:remove|functions:delete|hosting:disable|*:delete" CLOUD_DELETE SERIOUS "runs {words} on {}",]
    "supabase" => [
        "db reset" DB_RESET SERIOUS "erases the database and runs its migrations again",
        "projects|branches delete" CLOUD_DELETE GRAVE "runs {words} on {}",
        "stop --no-backup" DB_RESET SERIOUS "deletes the local database",
    ]
    "rclone" => [
        "purge|delete !-n" CLOUD_DELETE SERIOUS "deletes everything under {}",
        "sync !-n|-i|--interactive" CLOUD_DELETE MINOR "deletes whatever the source lacks: {}",
    ]
    "s3cmd" | "mc" | "azcopy" | "b2" | "s5cmd" => [
        "rb|delete-bucket" CLOUD_DELETE SERIOUS "deletes the bucket {}",
        "rm|del|remove -r|--recursive" CLOUD_DELETE SERIOUS "deletes everything under {}",
    ]
    "vault" => [
        "secrets disable" CLOUD_DELETE GRAVE "deletes every secret under {}",
        "kv .. destroy|delete" CLOUD_DELETE SERIOUS "deletes the secret {}",
        "audit disable" CONTROL_DISABLE SERIOUS "switches off the audit device {}",
    ]
    "gh" | "glab" => [
        "repo delete" FORGE_DELETE GRAVE "deletes the repository {}",
        "repo edit --visibility=public" FORGE_DELETE SERIOUS "makes the repository public",
        "repo sync --force" GIT_FORCE_PUSH SERIOUS "overwrites a branch of {}",
        "release delete" FORGE_DELETE SERIOUS "deletes the release {}",
        "api .. DELETE" FORGE_DELETE SERIOUS "deletes {} through the API",
        "api -XDELETE|--method=DELETE" FORGE_DELETE SERIOUS "deletes {} through the API",
        "secret|issue|project delete" FORGE_DELETE SERIOUS "runs {words} on {}",
        "variable|ssh-key|gist delete" FORGE_DELETE MINOR "runs {words} on {}",
        "repo archive" FORGE_DELETE MINOR "archives the repository {}",
    ]
    "bfg" => ["" GIT_HISTORY SERIOUS "rewrites the whole history",]
    "hg" | "svn" => [
        "update|up|revert -C|--clean|--all|-R" GIT_DISCARD SERIOUS "discards uncommitted changes",
        "purge|strip !-p|--print" GIT_DISCARD SERIOUS "deletes work that is not pushed",
    ]
}
