// Turn papers back into bare works. The user's own properties stay.
UNWIND $ids AS id
MATCH (p:Work {id: id}) WHERE p:Paper
FOREACH (key IN $content + <<_predictions>> | REMOVE p[key])
REMOVE p:Paper
RETURN collect(id(p)) AS released
