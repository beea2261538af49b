package catalog

func systemRelations() map[string]Relation {
	all, users := (*reader).allTables, (*reader).Tables
	relations := map[string]Relation{
		"pg_namespace": {"oid:n nspname nspowner:n=10 nspacl:[]", perNamespace(func(n namespace) row { return row{"oid": n.oid, "nspname": n.name} })},
		"pg_class": {`oid:n relname relnamespace:n reltype:n=0 reloftype:n=0 relowner:n=10 relam:n=0 relfilenode:n=0 reltablespace:n=0 relpages:n=0
			reltuples:f=-1 relallvisible:n=0 reltoastrelid:n=0 relhasindex:b=false relisshared:b=false relpersistence=p relkind=v relchecks:n=0
			relhasrules:b=false relhastriggers:b=false relhassubclass:b=false relrowsecurity:b=false relforcerowsecurity:b=false
			relispopulated:b=true relreplident=d relispartition:b=false relacl:[] reloptions:[] relpartbound`, classRows},
		"pg_attribute": {`attrelid:n attname atttypid:n attlen:n attnum:n attcacheoff:n=-1 atttypmod:n attndims:n=0 attbyval:b=false attalign=i
			attstorage=p attcompression= attnotnull:b=false atthasdef:b=false atthasmissing:b=false attidentity= attgenerated=
			attisdropped:b=false attislocal:b=true attinhcount:n=0 attstattarget:n=-1 attcollation:n attacl:[] attoptions:[] attfdwoptions:[]`,
			perColumn(all, func(table Table, position int, column Column) row {
				t, modifier := TypeOf(column.Type)
				return row{
					"attrelid": table.oid, "attname": column.Name, "attnum": position, "atttypid": t.OID, "atttypmod": modifier, "attlen": t.Size,
					"attcollation": t.collation(),
				}
			})},
		"pg_type": {`oid:n typname typnamespace:n=11 typowner:n=10 typlen:n=-1 typbyval:b=false typtype=b typcategory=A typispreferred:b=false
			typisdefined:b=true typdelim=, typrelid:n=0 typelem:n=0 typarray:n=0 typinput=array_in typoutput=array_out typreceive=array_recv
			typalign=i typstorage=p typnotnull:b=false typbasetype:n=0 typtypmod:n=-1 typndims:n=0 typcollation:n typdefaultbin typdefault
			typacl:[]`, typeRows},
		"pg_database": {`oid:n=16383 datname=freshet datdba:n=10 encoding:n=6 datlocprovider=c datistemplate:b=false datallowconn:b=true
			datconnlimit:n=-1 dattablespace:n=1663 datcollate=C datctype=C.UTF-8 daticulocale daticurules datcollversion datacl:[]`, constant(row{})},
		"pg_roles": {`rolname rolsuper:b=false rolinherit:b=true rolcreaterole:b=false rolcreatedb:b=false rolcanlogin:b=true
			rolreplication:b=false rolconnlimit:n=-1 rolpassword=******** rolvaliduntil rolbypassrls:b=false rolconfig:[] oid:n`,
			constant(row{"oid": userOID, "rolname": User})},
		"pg_user": {"usename usesysid:n usecreatedb:b=false usesuper:b=false userepl:b=false usebypassrls:b=false passwd=******** valuntil useconfig:[]",
			constant(row{"usesysid": userOID, "usename": User})},
		"pg_am":         {"oid:n amname=heap amhandler amtype=t", constant(row{"oid": heapOID})},
		"pg_tablespace": {"oid:n=1663 spcname=pg_default spcowner:n=10 spcacl:[] spcoptions:[]", constant(row{})},
		"pg_collation": {`oid:n=100 collname=default collnamespace:n=11 collowner:n=10 collprovider=d collisdeterministic:b=true collencoding:n=-1
			collcollate collctype`, constant(row{})},
		"pg_tables": {"schemaname tablename tableowner=freshet tablespace hasindexes:b=false hasrules:b=false hastriggers:b=false rowsecurity:b=false",
			perTable(users, func(t Table) row { return t.when(false, row{"schemaname": t.Schema, "tablename": t.Name}) })},
		"pg_views": {"schemaname viewname viewowner=freshet definition", perTable(users, func(t Table) row {
			return t.when(true, row{"schemaname": t.Schema, "viewname": t.Name, "definition": t.Definition})
		})},
		"pg_rewrite": {"oid:n rulename=_RETURN ev_class:n ev_type=1 ev_enabled=O is_instead:b=true ev_qual ev_action", perTable(all, func(t Table) row {
			return t.when(true, row{"oid": t.oid, "ev_class": t.oid, "ev_action": t.Definition})
		})},
	}
	for name, columns := range emptyRelations {
		relations[name] = Relation{columns: columns}
	}
	return relations
}

func classRows(r *reader) ([]row, error) {
	namespaces, err := r.namespaces()
	if err != nil {
		return nil, err
	}
	numbers := map[string]int64{}
	for _, n := range namespaces {
		numbers[n.name] = n.oid
	}
	return perTable((*reader).allTables, func(t Table) row {
		described := row{"oid": t.oid, "relname": t.Name, "relnamespace": numbers[t.Schema]}
		if !t.View {
			described["relkind"], described["relam"] = "r", heapOID
		}
		return described
	})(r)
}

var emptyRelations = map[string]string{
	"pg_attrdef":      "oid:n adrelid:n adnum:n adbin",
	"pg_auth_members": "oid:n roleid:n member:n grantor:n admin_option:b inherit_option:b set_option:b",
	"pg_constraint": `oid:n conname connamespace:n contype condeferrable:b condeferred:b convalidated:b conrelid:n contypid:n conindid:n conparentid:n
		confrelid:n confupdtype confdeltype confmatchtype conislocal:b coninhcount:n connoinherit:b conkey:n[] confkey:n[] conbin`,
	"pg_depend":         "classid:n objid:n objsubid:n refclassid:n refobjid:n refobjsubid:n deptype",
	"pg_description":    "objoid:n classoid:n objsubid:n description",
	"pg_enum":           "oid:n enumtypid:n enumsortorder:f enumlabel",
	"pg_extension":      "oid:n extname extowner:n extnamespace:n extrelocatable:b extversion extconfig:n[] extcondition:[]",
	"pg_foreign_server": "oid:n srvname srvowner:n srvfdw:n srvtype srvversion srvacl:[] srvoptions:[]",
	"pg_foreign_table":  "ftrelid:n ftserver:n ftoptions:[]",
	"pg_index": `indexrelid:n indrelid:n indnatts:n indnkeyatts:n indisunique:b indnullsnotdistinct:b indisprimary:b indisexclusion:b indimmediate:b
		indisclustered:b indisvalid:b indcheckxmin:b indisready:b indislive:b indisreplident:b indkey:n[] indcollation:n[] indclass:n[]
		indoption:n[] indexprs indpred`,
	"pg_indexes":           "schemaname tablename indexname tablespace indexdef",
	"pg_inherits":          "inhrelid:n inhparent:n inhseqno:n inhdetachpending:b",
	"pg_language":          "oid:n lanname lanowner:n lanispl:b lanpltrusted:b",
	"pg_matviews":          "schemaname matviewname matviewowner tablespace hasindexes:b ispopulated:b definition",
	"pg_opclass":           "oid:n opcmethod:n opcname opcnamespace:n opcowner:n opcfamily:n opcintype:n opcdefault:b opckeytype:n",
	"pg_partitioned_table": "partrelid:n partstrat partnatts:n partdefid:n partattrs:n[] partclass:n[] partcollation:n[] partexprs",
	"pg_policy":            "oid:n polname polrelid:n polcmd polpermissive:b polroles:n[] polqual polwithcheck",
	"pg_proc": `oid:n proname pronamespace:n proowner:n prolang:n procost:f prorows:f provariadic:n prokind prosecdef:b proleakproof:b proisstrict:b
		proretset:b provolatile proparallel pronargs:n pronargdefaults:n prorettype:n proargtypes:n[] proallargtypes:n[] proargmodes:[]
		proargnames:[] prosrc probin proconfig:[] proacl:[]`,
	"pg_publication":           "oid:n pubname pubowner:n puballtables:b pubinsert:b pubupdate:b pubdelete:b pubtruncate:b pubviaroot:b",
	"pg_publication_namespace": "oid:n pnpubid:n pnnspid:n",
	"pg_publication_rel":       "oid:n prpubid:n prrelid:n prqual prattrs:n[]",
	"pg_range":                 "rngtypid:n rngsubtype:n rngmultitypid:n rngcollation:n rngsubopc:n",
	"pg_sequence":              "seqrelid:n seqtypid:n seqstart:n seqincrement:n seqmax:n seqmin:n seqcache:n seqcycle:b",
	"pg_shdescription":         "objoid:n classoid:n description",
	"pg_stat_user_tables":      "relid:n schemaname relname seq_scan:n idx_scan:n n_tup_ins:n n_tup_upd:n n_tup_del:n n_live_tup:n n_dead_tup:n",
	"pg_statistic_ext":         "oid:n stxrelid:n stxname stxnamespace:n stxowner:n stxstattarget:n stxkeys:n[] stxkind:[] stxexprs",
	"pg_trigger":               "oid:n tgrelid:n tgparentid:n tgname tgfoid:n tgtype:n tgenabled tgisinternal:b tgconstrrelid:n tgconstraint:n",
}
