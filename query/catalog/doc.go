// Package catalog describes tables in the relations of information_schema and pg_catalog, as PostgreSQL would if each
// database were one of its schemas.
//
// A Relation is a function of a Source, which holds only what the caller may see. The relations for things that do not
// exist here, such as indexes and triggers, have their columns and no rows, so that any query of the catalog can run.
package catalog
