// Serves shop.cds from memory with SAP CAP. CAP's own server would listen on every interface.
const cds = require('@sap/cds')
const version2 = require('@cap-js-community/odata-v2-adapter')
const express = require('express')

async function serve(port, password) {
  cds.env.requires.auth = { kind: 'basic', users: { decant: { password }, '*': false } }
  cds.env.requires.db = { impl: '@cap-js/sqlite', kind: 'sqlite', driver: 'sql.js', credentials: { url: ':memory:' } }
  const model = await cds.load('shop.cds')
  cds.model = cds.compile.for.nodejs(model)
  await cds.deploy(model).to(await cds.connect.to('db'))
  const app = express()
  app.use(version2({ target: `http://127.0.0.1:${port}`, registerOnListening: false })) // at /odata/v2/shop
  await cds.serve('all').from(cds.model).in(app)
  app.listen(port, '127.0.0.1')
}

serve(Number(process.argv[2]), process.argv[3])
