"""Reads a table by its name, with a Korvet token and no bucket keys. The catalog lends keys for this table alone."""

import os

import pyarrow.compute as pc
from deltalake import DeltaTable

table = DeltaTable(
    "uc://main.sales.orders",
    storage_options={
        "databricks_workspace_url": os.environ["KORVET_URL"],
        "databricks_access_token": os.environ["KORVET_TOKEN"],
        "unity_allow_http_url": "true",
        # These are for MinIO. With AWS, leave out all but the region.
        "aws_endpoint_url": os.environ["S3_ENDPOINT"],
        "aws_allow_http": "true",
        "aws_region": "us-east-1",
    },
).to_pyarrow_table(engine="datafusion")
print(f"deltalake read {table.num_rows} orders, worth {pc.sum(table['amount'])}")
