package s3

import "testing"

func TestABucketsAddress(t *testing.T) {
	for _, c := range []struct{ bucket, endpoint, region, want string }{
		{"exports", "", "eu-west-1", "https://exports.s3.eu-west-1.amazonaws.com"},
		{"exports", "", "", "https://exports.s3.amazonaws.com"},
		{"exports", "", "cn-north-1", "https://exports.s3.cn-north-1.amazonaws.com.cn"},
		{"exports.acme", "", "eu-west-1", "https://s3.eu-west-1.amazonaws.com/exports.acme"},
		{"exports", "https://minio.example:9000", "", "https://minio.example:9000/exports"},
		{"exports", "https://minio.example/exports", "", "https://minio.example/exports"},
		{"exports", "https://exports.s3.acme.example", "", "https://exports.s3.acme.example"},
		{"exports", "https://exports.acme.example", "", "https://exports.acme.example/exports"},
	} {
		if got := (&settings{bucket: c.bucket, endpoint: c.endpoint}).address(c.region); got != c.want {
			t.Errorf("%v: got %s", c, got)
		}
	}
}
