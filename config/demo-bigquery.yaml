# The demo's policy over a copy of its data in BigQuery. To load the copy:
#
#   export BIGQUERY_PROJECT=my-project
#   bq mk --dataset "$BIGQUERY_PROJECT:wikipedia_demo"
#   go run ./scripts/load-demo -bigquery "$BIGQUERY_PROJECT.wikipedia_demo"
extends: demo:wikipedia
connection:
  kind: bigquery
  project: ${BIGQUERY_PROJECT:-my-project}
  dataset: ${BIGQUERY_DATASET:-wikipedia_demo}
  maximum_bytes_billed: 1000000000
