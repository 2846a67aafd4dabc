# Microsoft's SQL Server on this machine, for trying decant and running its tests.
# This file has not yet been run. See docs/sqlserver.md.
#
#   docker compose -f examples/sqlserver/compose.yaml up --wait
#
# Starting it accepts Microsoft's licence for the Developer edition.
services:
  sqlserver:
    image: mcr.microsoft.com/mssql/server:${SQLSERVER_VERSION:-2022}-latest
    platform: linux/amd64
    environment:
      ACCEPT_EULA: "Y"
      MSSQL_PID: Developer
      MSSQL_SA_PASSWORD: Local-Only-Passw0rd
    ports:
      - 127.0.0.1:1433:1433
    healthcheck:
      test: /opt/mssql-tools18/bin/sqlcmd -C -b -S localhost -U sa -P "$$MSSQL_SA_PASSWORD" -Q "SELECT 1"
      interval: 5s
      timeout: 10s
      retries: 30
