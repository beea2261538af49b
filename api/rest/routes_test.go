package rest

// Routes lists what the server answers, as "GET /dbs/*".
func Routes() (all []string) {
	for path, handlers := range new(Server).allRoutes() {
		for method := range handlers {
			all = append(all, method+" "+path)
		}
	}
	return all
}
