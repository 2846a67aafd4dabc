package config

import "strings"

// readNewFields follows readFormat, as ignore_fields holds paths.
func (s *sourceBlock) readNewFields() {
	if policy := s.Text("new_fields"); policy != "ignore" {
		s.NewFields = policy
	}
	for i, text := range s.Texts("ignore_fields") {
		if strings.TrimSpace(text) == "" {
			s.Invalid("ignore_fields", `An empty text is no field. Give paths from the record, such as ["links", "customer.avatar"].`)
		} else if s.documents != nil {
			path, err := s.documents.ParsePath(text)
			if !s.failOn(err, s.itemAt("ignore_fields", i), "Invalid ignore_fields") {
				s.IgnoreFields = append(s.IgnoreFields, path)
			}
		}
	}
}
