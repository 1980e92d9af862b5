//! Database administration, migration tools, queues and package registries.

table! {
    "dropdb" => ["*" DB_DROP GRAVE "drops the database {words} {}",]
    "mysqladmin" | "mariadb-admin" => ["drop" DB_DROP GRAVE "drops the database {}",]
    "pg_dropcluster" | "pg_resetwal" => ["*" DB_DROP GRAVE "destroys the cluster's data or write-ahead log",]
    "pg_restore" => ["-c|--clean -d|--dbname" DB_RESET SERIOUS "drops the database's objects before restoring",]
    "mongorestore" | "mongoimport" => ["--drop" DB_RESET SERIOUS "drops collections before restoring",]
    "etcdctl" | "consul" => [".. del|delete --prefix|--from-key|-recurse" DB_WIPE SERIOUS "deletes every key under {}",]
    "influx" => [".. delete" DB_WIPE SERIOUS "runs {words} on {}",]
    "kafka-topics" | "kafka-topics.sh" => ["--delete" DB_DROP SERIOUS "deletes a topic and its messages",]
    "rabbitmqctl" => ["reset|force_reset|purge_queue|delete_queue|delete_vhost" DB_WIPE SERIOUS "runs {words} {}",]
    "celery" => ["purge" DB_WIPE SERIOUS "discards every waiting task",]
    "prisma" => [
        "migrate reset" DB_RESET SERIOUS "erases the database and runs its migrations again",
        "db push --force-reset|--accept-data-loss" DB_RESET SERIOUS "changes the schema even if data is lost",
    ]
    "drizzle-kit" => ["push|push:* --force" DB_RESET SERIOUS "changes the schema even if data is lost",]
    "rails" | "rake" => [
        ".. db:drop|db:drop:*|db:reset|db:purge|db:migrate:reset|db:schema:load|db:structure:load|db:truncate_all|db:seed:replant" DB_RESET SERIOUS "erases the database: {words}",
        "db:migrate VERSION=0" DB_RESET SERIOUS "reverts every migration",
        "db:rollback" DB_RESET MINOR "reverts a migration",
    ]
    "manage.py" | "django-admin" | "django" => [
        "flush|reset_db|reset_schema" DB_RESET SERIOUS "erases the database: {words}",
        "migrate * zero !--plan|--fake" DB_RESET SERIOUS "reverts every migration of an app",
    ]
    "alembic" | "flask" => [
        ".. downgrade base !--sql" DB_RESET SERIOUS "reverts every migration",
        ".. downgrade !--sql" DB_RESET MINOR "reverts migrations",
    ]
    "artisan" | "sail" => [".. migrate:fresh|migrate:reset|migrate:refresh|db:wipe" DB_RESET SERIOUS "erases the database: {words}",]
    "console" | "symfony" => [".. doctrine:database:drop|doctrine:schema:drop|doctrine:fixtures:load|d:d:d|d:s:d|d:f:l !--append" DB_RESET SERIOUS "erases the database: {words}",]
    "sequelize" | "sequelize-cli" | "typeorm" | "mikro-orm" | "typeorm-ts-node-commonjs" | "ace" => [
        "db:drop|db:migrate:undo:all|schema:drop|schema:fresh|migration:fresh|migration:reset|db:wipe" DB_RESET SERIOUS "erases the database: {words}",
    ]
    "knex" => ["migrate:rollback --all" DB_RESET SERIOUS "reverts every migration",]
    "mix" => ["ecto.drop|ecto.reset" DB_RESET SERIOUS "erases the database: {words}",]
    "flyway" | "liquibase" => ["clean|drop-all|dropAll" DB_RESET SERIOUS "drops everything in the schema",]
    "mvn" | "mvnw" | "gradle" | "gradlew" => [".. flyway:clean|flywayClean|liquibase:dropAll" DB_RESET SERIOUS "drops everything in the schema",]
    "diesel" | "sqlx" => ["database|db reset|drop" DB_RESET SERIOUS "erases the database",]
    "dotnet" => [
        "ef database drop" DB_RESET SERIOUS "drops the database",
        "ef database update 0" DB_RESET SERIOUS "reverts every migration",
    ]
    "dbmate" | "migrate" | "goose" | "sea-orm-cli" => [
        ".. drop|reset|fresh" DB_RESET SERIOUS "erases the database",
        "down -all" DB_RESET SERIOUS "reverts every migration",
    ]
    "wp" => ["db|site reset|drop|clean|empty" DB_RESET SERIOUS "erases the site's data: {words}",]
    "drush" => ["sql-drop|sql:drop" DB_RESET SERIOUS "drops every table",]
    "npm" | "pnpm" | "yarn" | "bun" => [
        "unpublish" FORGE_DELETE SERIOUS "withdraws the package {} from the registry",
        ".. db:reset|db:drop|db:wipe|db:nuke|db:fresh|migrate:reset|migrate:fresh|prisma:reset|reset:db|db-reset|reset-db" DB_RESET SERIOUS "runs a script named {words}",
    ]
    "cargo" | "gem" => [
        "yank !--undo" FORGE_DELETE MINOR "withdraws a published version",
        "sqlx database reset|drop" DB_RESET SERIOUS "erases the database",
    ]
}
