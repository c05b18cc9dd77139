package main

import (
	"context"
	"encoding/csv"
	"encoding/json"
	"errors"
	"mime"
	"mime/multipart"
	"net/http"
	"regexp"
	"slices"
	"strings"
)

type tableReference struct {
	ProjectID string `json:"projectId"`
	DatasetID string `json:"datasetId"`
	TableID   string `json:"tableId"`
}

type table struct {
	Reference   tableReference  `json:"tableReference"`
	Type        string          `json:"type"`
	Description string          `json:"description,omitempty"`
	Schema      tableSchema     `json:"schema"`
	View        *view           `json:"view,omitempty"`
	Constraints json.RawMessage `json:"tableConstraints,omitempty"`
}

type view struct {
	Query        string `json:"query"`
	UseLegacySQL bool   `json:"useLegacySql"`
}

// referenced finds the tables that sql names with their datasets.
func (s *server) referenced(sql string) (found []tableReference) {
	sql = strings.ReplaceAll(sql, "`", "")
	s.mu.Lock()
	defer s.mu.Unlock()
	for reference := range s.tables {
		if regexp.MustCompile(`\b` + regexp.QuoteMeta(reference.DatasetID+"."+reference.TableID) + `\b`).MatchString(sql) {
			found = append(found, reference)
		}
	}
	return found
}

// preview lists a stored table's rows, with the fields in the table's order.
func (s *server) preview(r *http.Request) (any, error) {
	t, err := s.findTable(tableReference{r.PathValue("project"), r.PathValue("dataset"), r.PathValue("table")})
	if err != nil {
		return nil, err
	}
	if t.Type != "TABLE" {
		return nil, errors.New("Cannot list a table of type " + t.Type)
	}
	var columns []string
	for _, f := range t.Schema.Fields {
		if slices.Contains(strings.Split(r.FormValue("selectedFields"), ","), f.Name) {
			columns = append(columns, "t.`"+f.Name+"`")
		}
	}
	from := " FROM `" + t.Reference.ProjectID + "." + t.Reference.DatasetID + "." + t.Reference.TableID + "` AS t"
	result, err := s.engine.query(r.Context(), "SELECT "+strings.Join(columns, ", ")+from, nil, true)
	rows, next := page(r, result.Rows, s.currentScript().PageRows)
	return object{"rows": rows, "pageToken": next}, err
}

func (s *server) addTables(tables []*table) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, t := range tables {
		s.tables[t.Reference] = t
	}
}

// exec runs a test's script, whose bare names are in the given dataset.
func (s *server) exec(r *http.Request) (any, error) {
	var request struct{ Project, Dataset, SQL string }
	if err := decodeStrictly(r, &request); err != nil {
		return nil, err
	}
	made, err := s.engine.exec(r.Context(), []string{request.Project, request.Dataset}, request.SQL)
	s.addTables(made)
	return object{}, err
}

// declare sets what the API says of tables, and leaves the engine as it is.
func (s *server) declare(r *http.Request) (any, error) {
	var tables []*table
	err := decodeStrictly(r, &tables)
	s.addTables(tables)
	return object{}, err
}

func (s *server) findTable(reference tableReference) (*table, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if t := s.tables[reference]; t != nil {
		return t, nil
	}
	return nil, notFound("Table", reference)
}

func (s *server) getTable(r *http.Request) (any, error) {
	return s.findTable(tableReference{r.PathValue("project"), r.PathValue("dataset"), r.PathValue("table")})
}

func (s *server) testPermissions(r *http.Request) (any, error) {
	name, _ := strings.CutSuffix(r.PathValue("table"), ":testIamPermissions")
	var asked struct{ Permissions []string }
	_, err := s.findTable(tableReference{r.PathValue("project"), r.PathValue("dataset"), name})
	if err := errors.Join(err, json.NewDecoder(r.Body).Decode(&asked)); err != nil {
		return nil, err
	}
	held := s.currentScript().Permissions
	return object{"permissions": slices.DeleteFunc(asked.Permissions, func(p string) bool { return !slices.Contains(held, p) })}, nil
}

// references gives, sorted, the tables of a project, or of one of its datasets.
func (s *server) references(project, dataset string) (found []tableReference) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for reference := range s.tables {
		if reference.ProjectID == project && (dataset == "" || reference.DatasetID == dataset) {
			found = append(found, reference)
		}
	}
	slices.SortFunc(found, func(a, b tableReference) int {
		return strings.Compare(a.DatasetID+"."+a.TableID, b.DatasetID+"."+b.TableID)
	})
	return found
}

func (s *server) listDatasets(r *http.Request) (any, error) {
	var datasets []object
	sameDataset := func(a, b tableReference) bool { return a.DatasetID == b.DatasetID }
	for _, t := range slices.CompactFunc(s.references(r.PathValue("project"), ""), sameDataset) {
		datasets = append(datasets, object{"datasetReference": object{"projectId": t.ProjectID, "datasetId": t.DatasetID}})
	}
	datasets, next := page(r, datasets, 0)
	return object{"datasets": datasets, "nextPageToken": next}, nil
}

func (s *server) listTables(r *http.Request) (any, error) {
	var tables []object
	for _, reference := range s.references(r.PathValue("project"), r.PathValue("dataset")) {
		tables = append(tables, object{"tableReference": reference})
	}
	if tables == nil {
		return nil, notFound("Dataset", r.PathValue("dataset"))
	}
	tables, next := page(r, tables, 0)
	return object{"tables": tables, "nextPageToken": next}, nil
}

type loadConfig struct {
	Destination tableReference `json:"destinationTable"`
	Schema      tableSchema    `json:"schema"`
}

// load makes a new table from an upload in two parts: the job, and CSV.
func (s *server) load(r *http.Request) (any, error) {
	_, parameters, err := mime.ParseMediaType(r.Header.Get("Content-Type"))
	if err != nil {
		return nil, err
	}
	parts := multipart.NewReader(r.Body, parameters["boundary"])
	part, err := parts.NextPart()
	if err != nil {
		return nil, err
	}
	j := &job{}
	if err := json.NewDecoder(part).Decode(j); err != nil || j.Configuration.Load == nil {
		return nil, errors.Join(errors.New("the upload has no load job"), err)
	}
	if part, err = parts.NextPart(); err != nil {
		return nil, err
	}
	rows, err := csv.NewReader(part).ReadAll()
	if err != nil {
		return nil, err
	}
	j.Reference.Location = location
	return s.start(j, func(ctx context.Context, j *job) error {
		t := &table{Reference: j.Configuration.Load.Destination, Type: "TABLE", Schema: j.Configuration.Load.Schema}
		if _, err := s.findTable(t.Reference); err == nil {
			return &apiError{http.StatusConflict, "duplicate", "Already Exists: Table " + t.Reference.TableID}
		}
		if err := s.engine.load(ctx, t, rows); err != nil {
			return err
		}
		s.addTables([]*table{t})
		return nil
	})
}
